/* A first program to profile, on a board or on Linux: it smooths a noisy signal with a median
 * filter. The profile shows that most of its time goes to sorting each window afresh. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define WINDOW 31
#define READINGS 200000

static int read_sensor(void)
{
    static uint32_t noise = 1;
    noise = noise * 1664525 + 1013904223;
    return (int)(noise >> 22);
}

static void insert(int *sorted, int count, int value)
{
    for (; count > 0 && sorted[count - 1] > value; count--)
        sorted[count] = sorted[count - 1];
    sorted[count] = value;
}

static int median(const int *window)
{
    int sorted[WINDOW];
    for (int i = 0; i < WINDOW; i++)
        insert(sorted, i, window[i]);
    return sorted[WINDOW / 2];
}

static int filter(int reading)
{
    static int window[WINDOW];
    memmove(window, window + 1, sizeof window - sizeof *window);
    window[WINDOW - 1] = reading;
    return median(window);
}

int main(void)
{
    long sum = 0;
    for (int i = 0; i < READINGS; i++)
        sum += filter(read_sensor());
    printf("mean level: %ld\n", sum / READINGS);
    return 0;
}

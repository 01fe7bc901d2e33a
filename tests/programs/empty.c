/* Ends long before a sample is due at 1 Hz. */
int main(void)
{
    return 0;
}

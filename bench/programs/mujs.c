/* A script in an engine that calls itself for each of the script's calls, so stacks are deep. */
#include <stddef.h>

#include "mujs.h"

static const char script[] =
    "function queens(rows) {\n"
    "  if (rows.length == 7) return 1;\n"
    "  return [0, 1, 2, 3, 4, 5, 6].filter(function (at) {\n"
    "    return rows.every(function (x, y) { return x != at && Math.abs(x - at) != rows.length - "
    "y; "
    "});\n"
    "  }).reduce(function (sum, at) { return sum + queens(rows.concat(at)); }, 0);\n"
    "}\n"
    "for (var round = 0; round < 10; round++) {\n"
    "  if (queens([]) != 40) throw new Error('miscounted');\n"
    "  var parts = [];\n"
    "  for (var i = 0; i < 500; i++) parts.push({name: 'part ' + i * 7919 % 1000, price: i / 8});\n"
    "  parts = JSON.parse(JSON.stringify(parts).replace(/part (\\d+)/g, '$1 item'));\n"
    "  parts.sort(function (a, b) { return a.name.localeCompare(b.name); });\n"
    "}\n";

int main(void)
{
    js_State *const engine = js_newstate(NULL, NULL, 0);
    const int failed = js_dostring(engine, script);
    js_freestate(engine);
    return failed;
}

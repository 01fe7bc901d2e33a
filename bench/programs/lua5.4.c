/* A script that sorts, matches patterns, builds trees, compiles code and switches coroutines. */
#include <stdio.h>

#include "lauxlib.h"
#include "lualib.h"

static const char script[] =
    "local function tree(depth) return depth == 0 and {} or {tree(depth - 1), tree(depth - 1)} "
    "end\n"
    "for round = 1, 12 do\n"
    "  local words, counts = {}, {}\n"
    "  for i = 1, 6000 do words[i] = string.format('%x-%d', i * 40503 % 65521, round) end\n"
    "  table.sort(words, function(a, b) return a > b end)\n"
    "  local text = table.concat(words, ' '):gsub('%a+', function(w) return w:upper() end)\n"
    "  for word in text:gmatch('%w+') do counts[word] = (counts[word] or 0) + 1 end\n"
    "  tree(14)\n"
    "  for i = 1, 600 do\n"
    "    assert(load('return ' .. ('(1 + '):rep(i % 12) .. i .. (')'):rep(i % 12)))()\n"
    "  end\n"
    "  local roots = coroutine.wrap(function()\n"
    "    for i = 1, 20000 do coroutine.yield(math.sqrt(i)) end\n"
    "  end)\n"
    "  for root in roots do counts[1] = root end\n"
    "end\n";

int main(void)
{
    lua_State *const lua = luaL_newstate();
    luaL_openlibs(lua);
    const int failed = luaL_dostring(lua, script);
    if (failed)
        puts(lua_tostring(lua, -1));
    lua_close(lua);
    return failed;
}

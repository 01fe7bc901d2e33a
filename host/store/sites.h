/* Makes a program's sites from a store's rows. Where the program has an ELF file, code that is
 * unchanged gets that file's own sites. */
#ifndef HOST_SITES_H
#define HOST_SITES_H

#include "database.h"
#include "match.h"

struct sites;

struct sites *sites_read(struct database *database, struct program *program);
void sites_free(struct sites *sites);

/* Pointers to struct stored_build, by id. Mark those that are read before asking for a site. */
const GPtrArray *sites_builds(const struct sites *sites);

int64_t sites_count(const struct sites *sites);

/* NULL for one that is to be left out of its stack. */
const struct site *sites_get(struct sites *sites, int64_t id);

/* The symbol that holds its instruction, or NULL. */
struct stored_symbol *sites_symbol(const struct sites *sites, int64_t id);

#endif

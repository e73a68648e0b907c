#include "os/digest.h"

#include <stdint.h>
#include <string.h>

void digest_start(struct digester *digester)
{
    SHA256_Init(&digester->context);
}

void digest_add(struct digester *digester, const void *data, size_t len)
{
    uint64_t prefix = len;

    SHA256_Update(&digester->context, (const void *)&prefix, sizeof prefix);
    if (len)
        SHA256_Update(&digester->context, data, len);
}

void digest_add_string(struct digester *digester, const char *string)
{
    digest_add(digester, string, strlen(string));
}

struct digest digest_finish(struct digester *digester)
{
    struct digest digest = {{0}};
    char full[65];

    SHA256_End(&digester->context, full);
    memcpy(digest.hex, full, sizeof digest.hex - 1);
    return digest;
}

struct digest digest_of(const char *string)
{
    struct digester digester;

    digest_start(&digester);
    digest_add_string(&digester, string);
    return digest_finish(&digester);
}

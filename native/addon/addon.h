// What the addon's functions have in common. src/os/node/addon.ts documents them.
#pragma once

#include "../node-api.h"

enum { MAX_ARGUMENTS = 6 };

typedef struct {
  napi_env env;
  napi_value values[MAX_ARGUMENTS];
} Arguments;

// A list of these ends with a NULL name.
typedef struct {
  const char *name;
  napi_value (*function)(const Arguments *);
} Export;

extern const Export system_exports[], pool_exports[];

int64_t integer(const Arguments *arguments, int index);
void *address(const Arguments *arguments, int index);
// Of a typed array. `length` may be NULL.
void *elements(const Arguments *arguments, int index, size_t *length);
napi_value number(const Arguments *arguments, double value);
// Takes an errno value, or 0.
napi_value throw_if(const Arguments *arguments, int error);

// Copies a call's arguments into the body of its request.
#include "icd.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void begin_call(Call *call, uint32_t opcode, CallKind kind) {
  memset(call, 0, offsetof(Call, small));
  call->keys[KEY_EXACT].count = call->keys[KEY_GENERAL].count = 0;
  call->header.opcode = opcode;
  call->kind = kind;
  call->body = (char *)call->small;
  call->capacity = sizeof call->small;
}

static void abandon_body(Call *call) {
  if (call->body != (char *)call->small) free(call->body);
  call->body = NULL;
}

// Adds `size` bytes to the body, rounded up to whole words, and gives their place.
static char *extend(Call *call, size_t size) {
  if (size >= LAYOUT_SPILL_BYTES / 2 - call->size) abandon_body(call);
  if (!call->body) return NULL;

  size_t needed = call->size + padded(size);
  if (needed > call->capacity) {
    char *larger = malloc(2 * needed);
    if (larger) memcpy(larger, call->body, call->size);
    abandon_body(call);
    if (!larger) return NULL;
    call->body = larger;
    call->capacity = 2 * needed;
  }
  char *place = call->body + call->size;
  call->size = needed;
  return place;
}

void put_word(Call *call, uint64_t word) {
  char *place = extend(call, sizeof word);
  if (place) memcpy(place, &word, sizeof word);
}

void put_bytes(Call *call, const void *bytes, size_t size) {
  put_word(call, bytes ? size : UINT64_MAX);
  call->last_contents = call->size;
  char *place = bytes && size ? extend(call, size) : NULL;
  if (!place) return;
  // Keys of the validation cache are compared by whole words.
  memset(place + padded(size) - 8, 0, 8);
  memcpy(place, bytes, size);
}

void put_string(Call *call, const char *text) { put_bytes(call, text, text ? strlen(text) : 0); }

void put_strings(Call *call, cl_uint count, const char **strings, const size_t *lengths) {
  put_word(call, count);
  put_word(call, strings != NULL);
  for (cl_uint i = 0; strings && i < count; i++) {
    if (lengths && lengths[i]) put_bytes(call, strings[i], lengths[i]);
    else put_string(call, strings[i]);
  }
}

void put_binaries(Call *call, cl_uint count, const unsigned char **binaries, const size_t *lengths) {
  put_word(call, count);
  put_word(call, binaries && lengths);
  for (cl_uint i = 0; binaries && lengths && i < count; i++) put_bytes(call, binaries[i], lengths[i]);
}

// Pairs of a name and a value, up to a name of 0.
void put_properties(Call *call, const void *properties) {
  const uint64_t *words = properties;
  size_t count = 0;
  while (words && words[count]) count += 2;
  put_bytes(call, words, (count + 1) * sizeof *words);
}

// One scheme and its value, except that a list of counts runs to a 0 of its own, after which there may be nothing.
void put_partition(Call *call, const intptr_t *properties) {
  if (!properties || properties[0] != CL_DEVICE_PARTITION_BY_COUNTS) {
    put_properties(call, properties);
    return;
  }
  size_t count = 1;
  while (properties[count]) count++;
  put_bytes(call, properties, (count + 1) * sizeof *properties);
}

void put_directory(Call *call) {
  char *directory = getcwd(NULL, 0);
  put_string(call, directory);
  free(directory);
}

// Four channels, but a single float for a depth image, after which there may be nothing to read.
size_t fill_color_size(cl_mem image) {
  cl_image_format format = {0};
  clGetImageInfo(image, CL_IMAGE_FORMAT, sizeof format, &format, NULL);
  return format.image_channel_order == CL_DEPTH ? 4 : 16;
}

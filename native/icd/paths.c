// Where Node.js and the server are. Cleat installs a copy of the library for each Node.js that runs it, and writes
// these paths over their placeholders (src/icd/install/copy-library.ts). The copy then works under any name, and in
// a program with any environment.
#include "icd.h"

#include <limits.h>

char node_path[PATH_MAX] = "@CLEAT_NODE@";
char server_path[PATH_MAX] = "@CLEAT_SERVER@";
char native_folder[PATH_MAX] = "@CLEAT_FOLDER@";

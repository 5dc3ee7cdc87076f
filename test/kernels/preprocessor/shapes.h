#pragma once
#define DECLARE(name, ...) constant int name##_table[] = {__VA_ARGS__}
DECLARE(primes, 2, 3, 5, LAST);

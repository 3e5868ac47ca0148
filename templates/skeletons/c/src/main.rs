// The program's `main` is in c/main.c. This file has Cargo link it with the FREIA library.
#![cfg_attr(not(test), no_main)]

use freia as _;

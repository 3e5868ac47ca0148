/* Every FREIA header name gives the whole API. */
#include "freia.h"

#pragma once

#include "planner/search/search_options.h"

namespace edgewise {

// Prints the search's lines of progress to stderr, with the time that is left where that is known.
void show_progress_of(SearchOptions& options);

}  // namespace edgewise

#pragma once

#include "io/text_file.h"
#include "readers/demand/demand_reading.h"
#include "readers/table/table_layout.h"

namespace edgewise {

// Tables with a row a request, such as Azure Functions' of 2021 and hey's. `head` is the table of
// the stream's head. `options.column` keeps only the rows that have a cell with that text.

bool has_a_row_a_request(const Table& head, const TimedLayout& layout,
                         const DemandOptions& options);
DemandReading read_request_rows(TextStream& stream, const TimedLayout& layout,
                                const DemandOptions& options);

}  // namespace edgewise

#pragma once

#include "io/text_file.h"
#include "readers/demand/demand_reading.h"
#include "readers/table/table_layout.h"

namespace edgewise {

// Tables with a row for each request, such as hey's and Azure Functions' of 2021. `head` is the
// layout of the stream's head. `options.column` keeps only the rows that have a cell with that
// text.

bool has_a_row_a_request(const TableLayout& head, const DemandOptions& options);
DemandReading read_request_rows(TextStream& stream, const TableLayout& head,
                                const DemandOptions& options);

}  // namespace edgewise

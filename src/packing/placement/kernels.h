#pragma once

#include <span>

// The inner loops of placement, in the widest instructions that the CPU has. Every span is a whole
// row of a `Rows`, padding included.
namespace edgewise::packing {

using Row = std::span<const float>;

float row_sum(Row row);
float row_peak(Row row);
float row_dot(Row a, Row b);
void add_row_to(std::span<float> sum, Row row);

// The peak of a + b, or any value above `limit` as soon as one is met.
float peak_of_sum(Row a, Row b, float limit);

// row = exp(slope * row)
void exponentiate(std::span<float> row, float slope);

// A server's risk is the product of its workloads' factors, and its cost the sum of that row.
// These give the change of cost.
float change_by_adding(Row risk, Row factor);
float change_by_removing(Row risk, Row factor);
float change_by_swapping(Row risk_a, Row factor_a, Row risk_b, Row factor_b);

// product *= joining / leaving, and risk = min(product, ceiling).
void exchange_factor(std::span<double> product, Row joining, Row leaving, float ceiling,
                     std::span<float> risk);

}  // namespace edgewise::packing

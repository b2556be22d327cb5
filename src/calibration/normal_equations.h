#pragma once

#include <algorithm>
#include <cmath>

namespace edgewise {

// The sums behind y = a x + b z by least squares.
struct NormalEquations {
  double xx = 0;
  double xz = 0;
  double zz = 0;
  double xy = 0;
  double zy = 0;
  double yy = 0;
  double x = 0;
  double y = 0;
  double z = 0;

  // A `sign` of -1 takes a point out again.
  void add(double one_x, double one_z, double one_y, double sign = 1) {
    xx += sign * one_x * one_x;
    xz += sign * one_x * one_z;
    zz += sign * one_z * one_z;
    xy += sign * one_x * one_y;
    zy += sign * one_z * one_y;
    yy += sign * one_y * one_y;
    x += sign * one_x;
    y += sign * one_y;
    z += sign * one_z;
  }
  double determinant() const { return xx * zz - xz * xz; }
  double a() const { return (xy * zz - zy * xz) / determinant(); }
  double b() const { return (zy * xx - xy * xz) / determinant(); }
  // The sine of the angle between x and z: how far x / z varies, relative to its size.
  double independence() const { return std::sqrt(std::max(0.0, determinant() / (xx * zz))); }
  double unexplained() const { return std::sqrt(std::max(0.0, 1 - (a() * xy + b() * zy) / yy)); }
};

}  // namespace edgewise

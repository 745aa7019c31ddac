// Any energy, given as data: a list of operations, each on the values of earlier ones.
// The values are the coordinates, then the constants, then one for each operation.
data {
  int dim, n_constants, n_operations;
  vector[n_constants] constants;
  array[n_operations, 3] int operations;  // its code, and where its two arguments are
}
parameters {
  vector[dim] x;
}
model {
  int given = dim + n_constants;
  vector[given + n_operations] value;
  value[:given] = append_row(x, constants);
  for (i in 1:n_operations) {
    int code = operations[i, 1];
    real a = value[operations[i, 2]];
    real b = value[operations[i, 3]];
    if (code == 1) value[given + i] = a + b;
    else if (code == 2) value[given + i] = a - b;
    else if (code == 3) value[given + i] = a * b;
    else if (code == 4) value[given + i] = a / b;
    else if (code == 5) value[given + i] = -a;
    else if (code == 6) value[given + i] = exp(a);
    else if (code == 7) value[given + i] = log(a);
    else if (code == 8) value[given + i] = sqrt(a);
    else value[given + i] = abs(a);
  }
  target += -value[given + n_operations];
}

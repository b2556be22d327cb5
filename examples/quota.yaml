# Three slices ask hard from the start, and a fourth wakes up late. The numbers are our own.
# edgewise quota examples/quota.yaml -o out
version: 1
pool: 1000       # everything, the private shares included
private: 100     # of each slice that names none of its own
threshold: 50    # a slice that holds more than this of the shared pool is discounted
cap: 25%         # a slice that holds this much gets no more of the shared pool
floor: 0         # what requests must leave free
ticks: 100
slices:
  - {name: video, demand: {rate: 12}}
  - {name: games, demand: {rate: 10}}
  - {name: maps, demand: {rate: 8}}
  - name: alarms
    demand: [{rate: 1}, {from: 60, rate: 10}]


// Times on the site's clock, whatever zone the reader's browser is in. A plot's `clock` has the
// zone's name, and its `offsets` from UTC as pairs of a time from which one holds and its seconds.
// All times here are Unix times in seconds.

const minute = 60;
const hour = 3600;
const day = 86400;

function readClock(clock, time) {
  const [, offset] = clock.offsets.findLast(([from]) => from <= time) ?? clock.offsets[0];
  const [weekday, date, month, year, hours] =
      new Date((time + offset) * 1000).toUTCString().replace(",", "").split(" ");
  return {date: `${weekday} ${Number(date)} ${month}`, year, time: hours.slice(0, 5)};
}

function timeText(clock, time) {
  const shown = readClock(clock, time);
  return `${shown.date} ${shown.year} ${shown.time}`;
}

// At most about `most` ticks on round local times. Each has its date, however far the zoom goes.
function timeTicks(clock, from, to, most) {
  const steps = [...[1, 2, 5, 10, 15, 30].map((count) => count * minute),
                 ...[1, 2, 3, 6, 12].map((count) => count * hour)];
  const least = (to - from) / most;
  const step = steps.find((length) => length >= least) ?? Math.ceil(least / day) * day;
  const ticks = [];
  clock.offsets.forEach(([start, offset], index) => {
    const first = index === 0 ? from : Math.max(from, start);
    const end = clock.offsets[index + 1]?.[0] ?? Infinity;
    let time = Math.ceil((first + offset) / step) * step - offset;
    for (; time <= to && time < end; time += step) {
      const shown = readClock(clock, time);
      ticks.push({v: time, label: step < day ? `${shown.time}<br>${shown.date}` : shown.date});
    }
  });
  return ticks;
}

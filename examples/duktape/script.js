// The demo's workload: a sensor gateway's day, in phases that each stress another part of the engine.
var state = 12345;
function random(limit) {
  state = (state * 16807) % 2147483647;
  return state % limit;
}

var KINDS = ['temperature', 'humidity', 'pressure', 'vibration', 'voltage'];

function readings(count) {
  var list = [];
  for (var i = 0; i < count; i++) {
    list.push({
      sensor: 'node-' + random(200),
      kind: KINDS[random(KINDS.length)],
      value: random(100000) / 100,
      history: [random(50), random(50), random(50)],
    });
  }
  return list;
}

var phases = {
  json: function () {
    var bytes = 0;
    for (var round = 0; round < 10; round++) {
      var text = JSON.stringify(readings(250));
      bytes += text.length + JSON.parse(text).length;
    }
    return bytes;
  },

  logs: function () {
    var pattern = /^(\w+)-(\d+) \[(warn|info|error)\] (\w+)=([\d.]+)$/;
    var errors = 0;
    readings(3000).forEach(function (reading) {
      var level = ['info', 'warn', 'error'][random(3)];
      var line = reading.sensor + ' [' + level + '] ' + reading.kind + '=' + reading.value;
      if (pattern.exec(line)[3] === 'error') errors++;
      errors += line.toUpperCase().replace(/[AEIOU]/g, '').split(' ').length - 3;
    });
    return errors;
  },

  sort: function () {
    var list = readings(4000);
    list.sort(function (a, b) { return a.value - b.value; });
    var names = list.map(function (reading) { return reading.sensor; }).sort();
    return list[2000].value + ' ' + names[2000];
  },

  spectrum: function () {
    var signal = new Float64Array(256);
    for (var i = 0; i < signal.length; i++) signal[i] = Math.sin(i * 0.7) + random(100) / 400;
    var peak = 0, strongest = 0;
    for (var bin = 0; bin < signal.length / 2; bin++) {
      var re = 0, im = 0;
      for (var n = 0; n < signal.length; n++) {
        re += signal[n] * Math.cos(2 * Math.PI * bin * n / signal.length);
        im -= signal[n] * Math.sin(2 * Math.PI * bin * n / signal.length);
      }
      var power = Math.sqrt(re * re + im * im);
      if (power > strongest) { strongest = power; peak = bin; }
    }
    return peak;
  },

  routes: function () {
    function grow(depth, parent) {
      var node = { parent: parent, cost: random(10) };
      if (depth > 0) node.links = [grow(depth - 1, node), grow(depth - 1, node)];
      return node;
    }
    function cheapest(node) {
      return node.cost + (node.links ? Math.min.apply(null, node.links.map(cheapest)) : 0);
    }
    var total = 0;
    for (var round = 0; round < 20; round++) total += cheapest(grow(8, null));
    return total;
  },

  checksum: function () {
    var frame = new Uint8Array(1500), crc = -1;
    for (var i = 0; i < frame.length; i++) frame[i] = random(256);
    for (var round = 0; round < 16; round++) {
      for (i = 0; i < frame.length; i++) {
        crc ^= frame[i];
        for (var bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
      }
    }
    return (~crc >>> 0).toString(16);
  },

  rules: function () {
    var alarms = 0;
    readings(1200).forEach(function (reading) {
      var rule = new Function('r', 'if (r.value > ' + random(1500) + ') throw new RangeError(r.kind);');
      try { rule(reading); } catch (error) { alarms++; }
    });
    return alarms;
  },
};

// Where the program offers it, these functions show by name among the engine's own.
if (this.labelled) {
  readings = labelled('readings', readings);
  for (var name in phases) phases[name] = labelled('phases.' + name, phases[name]);
}

for (var name in phases) {
  if (this.mark) mark(name);
  print(name + ': ' + phases[name]());
}

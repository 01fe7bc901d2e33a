// Work that the demo's script does not do, to judge a build that was tuned on that one.
function primes(limit) {
  var composite = [], count = 0;
  for (var n = 2; n < limit; n++) {
    if (composite[n]) continue;
    count++;
    for (var multiple = n * 2; multiple < limit; multiple += n) composite[multiple] = true;
  }
  return count;
}

function distance(a, b) {
  var row = [];
  for (var j = 0; j <= b.length; j++) row.push(j);
  for (var i = 1; i <= a.length; i++) {
    var corner = row[0]++;
    for (j = 1; j <= b.length; j++) {
      var above = row[j];
      row[j] = Math.min(above + 1, row[j - 1] + 1, corner + (a.charAt(i - 1) !== b.charAt(j - 1)));
      corner = above;
    }
  }
  return row[b.length];
}

function Tree(key) { this.key = key; this.left = this.right = null; }
Tree.prototype.insert = function (key) {
  var side = key < this.key ? 'left' : 'right';
  if (this[side]) this[side].insert(key);
  else this[side] = new Tree(key);
};
Tree.prototype.height = function () {
  return 1 + Math.max(this.left ? this.left.height() : 0, this.right ? this.right.height() : 0);
};

var tree = new Tree(5000), words = {};
for (var i = 0; i < 4000; i++) {
  tree.insert(i * 7919 % 10007);
  var word = (i * i % 1009).toString(36);
  words[word] = (words[word] || 0) + 1;
}
var keys = Object.keys(words).join('');
print([primes(30000), distance(keys.slice(0, 150), keys.slice(150, 300)), tree.height()].join(' '));

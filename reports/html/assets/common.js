// What the page's other scripts share. They are joined into one, after this.

const $ = (selector, root = document) => root.querySelector(selector);

// element makes a node. Strings among its children become text, never markup.
function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

// unpack returns the bytes that pack in html.go put into a node.
async function unpack(node) {
  const text = atob(node.textContent);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  node.remove();
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream('gzip'))).arrayBuffer();
}

// theme holds the style sheet's colours, for what is drawn on a canvas.
const theme = {};

function readTheme() {
  const style = getComputedStyle(document.documentElement);
  for (const name of ['card', 'text', 'faint', 'line', 'hover', 'dense', 'sparse', 'bad', 'frame', 'counter', 'span-light']) {
    theme[name] = style.getPropertyValue('--' + name).trim();
  }
}

// scaled gives three digits, as the tables do, in the first unit that keeps a value under 1000.
function scaled(value, units) {
  let i = 0;
  for (; i < units.length - 1 && Math.abs(value) >= 999.5; i++) value /= 1000;
  const size = Math.abs(value);
  return (size > 0 && size < 0.1 ? value.toPrecision(2) : value.toFixed(size >= 99.95 ? 0 : size >= 9.995 ? 1 : 2)) + units[i];
}

const duration = ns => scaled(ns, ['ns', 'µs', 'ms', 's']);
const byteCount = n => scaled(n, [' B', ' kB', ' MB', ' GB', ' TB']);
const gigabytes = rate => scaled(rate / 1e9, [' GB/s']);
const plain = n => n.toLocaleString('en', { maximumSignificantDigits: 15 });
const shorten = (text, length) => (text.length > length ? text.slice(0, length - 1) + '…' : text);
// abridge keeps both ends of a name: paths, sweeps and counters differ at the far one.
const abridge = (text, length) => (text.length > length ? shorten(text, Math.ceil(length / 2)) + text.slice(text.length - Math.floor(length / 2)) : text);
const withoutZeros = text => text.replace(/(\.\d*?)0+(?!\d)/, '$1').replace(/\.(?!\d)/, '');

// tooltip lays out a title and pairs of a name and a value. It leaves out pairs without a value.
function tooltip(title, pairs) {
  const list = element('dl');
  for (const [name, value] of pairs) {
    if (value) list.append(element('dt', {}, shorten(name, 40)), element('dd', {}, shorten(value, 200)));
  }
  return element('div', { className: 'tip' }, element('b', {}, shorten(title, 400)), list);
}

// matcher returns a test for texts that hold every word of a query.
function matcher(query) {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  return (...texts) => {
    const text = words.length ? texts.join(' ').toLowerCase() : '';
    return words.every(word => text.includes(word));
  };
}

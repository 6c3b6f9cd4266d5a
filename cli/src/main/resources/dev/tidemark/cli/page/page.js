// Names and messages come from databases, so all of them enter the page as text nodes.
'use strict';

const MOST_TABLES = 12;
const TONES = {
  running: 'good', streaming: 'good', flowing: 'good', finished: 'good', cut_over: 'good',
  new: 'busy', copying: 'busy', behind: 'busy',
  waiting: 'warn', excluded: 'warn', stopped: 'warn',
};
const tone = state => TONES[state] ?? 'bad';
const whole = number => Math.round(number).toLocaleString('en');
const clock = time => new Date(time).toISOString().slice(0, 19).replace('T', ' ') + 'Z';
const sum = (list, of) => list.reduce((total, item) => total + of(item), 0);

function make(tag, classes, ...children) {
  const element = document.createElement(tag);
  element.className = classes;
  element.append(...children);
  return element;
}

const card = (title, ...children) => make('section', 'card', make('h2', '', title), ...children);
const note = text => make('p', 'faint', text);

function size(bytes) {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(1, bytes)) / 10));
  return `${(bytes / 1024 ** power).toFixed(power ? 1 : 0)} ${['B', 'KiB', 'MiB', 'GiB', 'TiB'][power]}`;
}

function duration(seconds) {
  if (seconds < 120) return `${seconds.toFixed(1)} s`;
  return seconds < 7200 ? `${whole(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

/** Changes a second, each over the last few samples. */
function rates(history) {
  return history.slice(1).map(([time, changes], index) => {
    const [earlier, before] = history[Math.max(0, index - 2)];
    return [time, (changes - before) * 1000 / Math.max(1, time - earlier)];
  });
}

function problem(classes, {cause, remedy}) {
  return make('div', `card problem ${classes}`, make('p', '', make('strong', '', cause)), make('p', '', remedy));
}

function problems(status) {
  const serious = tone(status.state) === 'bad';
  const current = status.remedy ? [problem(serious ? 'bad' : 'warn', {cause: status.blocked_by, remedy: status.remedy})] : [];
  const others = [...status.tables.filter(table => table.cause), ...status.warnings];
  return [...current, ...others.slice(0, MOST_TABLES).map(other => problem('warn', other))];
}

function copy(status) {
  const [tables, rows, estimated] = ['tables', 'rows', 'estimated_rows'].map(key => sum(status.sources, source => source.copy[key]));
  if (tables === 0) {
    const done = status.tables.length > 0 && status.tables.every(table => table.state !== 'copying');
    return card('Copy', make('p', 'figure', done ? 'done' : '–'), note(`${whole(sum(status.tables, table => table.copied_rows ?? 0))} rows`));
  }
  const bar = Object.assign(make('progress', ''), {max: Math.max(1, estimated), value: rows});
  return card('Copy', make('p', 'figure', `${Math.min(99, Math.floor(100 * rows / bar.max))}%`), bar,
    note(`${whole(rows)} of about ${whole(estimated)} rows`));
}

function figures(status) {
  const {verified, resolved} = status;
  return [
    card('Lag', make('p', 'figure', resolved ? duration(status.lag_seconds) : '–'),
      note(resolved ? `resolved to ${clock(Number(resolved.split('.')[0].slice(0, -6)))}` : 'nothing is resolved yet')),
    card('Changes a second', make('p', 'figure', whole(rates(status.history).at(-1)?.[1] ?? 0)),
      note(`${whole(sum(status.sources, source => source.changes))} in this run`)),
    copy(status),
    card('Last verification',
      make('p', `figure ${verified ? verified.equal ? 'good' : 'bad' : ''}`, verified ? verified.equal ? 'equal' : 'not equal' : 'none'),
      note(verified ? clock(verified.at) : 'run tidemark verify')),
  ];
}

function retained(bytes, most) {
  if (bytes === null) return [];
  const meter = Object.assign(make('meter', ''), {max: most, low: most * 0.5, high: most * 0.9, optimum: 0, value: bytes});
  return [make('p', bytes > most ? 'bad' : '', `retains ${size(bytes)} of log`), meter];
}

/** Those that need a look come first. */
function tables(all) {
  const shown = [...all].sort((one, other) => (one.state === 'streaming') - (other.state === 'streaming')).slice(0, MOST_TABLES);
  const rows = shown.map(({table, state, copied_rows: copied}) => make('div', 'table', make('span', '', table),
    make('span', tone(state), state === 'copying' ? `copying, ${whole(copied)} rows` : state)));
  const more = all.length - shown.length;
  return make('div', 'box', ...rows, ...all.length === 0 ? [note('no tables yet')] : more > 0 ? [note(`and ${whole(more)} more`)] : []);
}

function flow(status) {
  const sink = make('div', 'box sink', make('strong', '', 'sink'), note(status.sink));
  sink.style.gridRow = `1 / span ${status.sources.length}`;
  return [sink, ...status.sources.flatMap(source => {
    const arrow = () => make('div', `arrow ${source.connected ? 'good' : 'bad'}`);
    return [
      make('div', 'box source', make('strong', '', source.name), make('span', 'bad', source.connected ? '' : ' is not connected'),
        note(source.uri), ...retained(source.retained_log_bytes, status.max_retained_log_bytes)),
      arrow(),
      tables(status.tables.filter(table => table.source === source.name)),
      arrow(),
    ];
  })];
}

function chart(title, points, format) {
  const shape = (tag, attributes) => {
    const element = document.createElementNS('http://www.w3.org/2000/svg', tag);
    Object.entries(attributes).forEach(([name, value]) => element.setAttribute(name, value));
    return element;
  };
  const most = Math.max(0, ...points.map(([, value]) => value));
  const [first, last] = [points[0]?.[0] ?? 0, points.at(-1)?.[0] ?? 0];
  const svg = shape('svg', {viewBox: '0 0 100 100', preserveAspectRatio: 'none', role: 'img', 'aria-label': title});
  svg.append(shape('polyline', {
    points: points.map(([time, value]) => `${100 * (time - first) / (last - first || 1)},${98 - 94 * value / (most || 1)}`).join(' '),
  }));
  return card(`${title}, up to ${format(most)}`, svg,
    make('div', 'axis', make('span', '', `${duration((last - first) / 1000)} ago`), make('span', '', 'now')));
}

function charts({history}) {
  return [
    chart('Changes a second', rates(history), whole),
    chart('Lag', history.filter(([, , lag]) => lag !== null).map(([time, , lag]) => [time, lag]), duration),
  ];
}

/** A row for each shard, and a column for each change that is yet to be applied. */
function lock({table, state, applied, sequence, shards}) {
  const cell = (shard, index) => {
    const made = shard.position > applied + index;
    const other = shard.state === 'conflict' && shard.statements[index];
    return make('td', other ? 'bad' : made ? 'good' : 'faint', other || (made ? '● made' : '○ not yet'));
  };
  const head = make('tr', '', ...['shard', 'state', ...sequence].map(title => make('th', '', title)));
  const rows = shards.map(shard => make('tr', '', make('th', '', shard.shard), make('td', tone(shard.state), shard.state),
    ...sequence.map((change, index) => cell(shard, index))));
  return card(`Schema lock on ${table}: ${state}`,
    make('div', 'grid', make('table', '', make('thead', '', head), make('tbody', '', ...rows))));
}

/** Leaves a part alone if it is the same, so that its selection and scrolling stay. */
function fill(id, children) {
  const part = document.getElementById(id);
  if (part.innerHTML !== make('div', '', ...children.map(child => child.cloneNode(true))).innerHTML) {
    part.replaceChildren(...children);
  }
}

function showState(state) {
  Object.assign(document.getElementById('state'), {textContent: state.replace('_', ' '), className: tone(state)});
}

function show(status) {
  document.title = `${status.name}: ${status.state} · Tidemark`;
  document.getElementById('name').textContent = status.name;
  showState(status.state);
  Object.entries({problems, figures, flow, charts}).forEach(([id, part]) => fill(id, part(status)));
  fill('locks', status.locks.map(lock));
}

async function refresh() {
  const status = await fetch(new URL('status.json', location.origin + location.pathname), {signal: AbortSignal.timeout(10000)})
    .then(answer => answer.json())
    .catch(() => null);
  setTimeout(refresh, 1000);
  if (status) {
    show(status);
  } else {
    showState('no answer');
    fill('problems', [problem('bad', {
      cause: 'The process does not answer, so what follows is out of date.',
      remedy: 'Run tidemark status, which also tells why a run has ended.',
    })]);
  }
}

refresh();

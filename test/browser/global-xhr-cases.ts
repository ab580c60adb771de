import { expect } from 'vitest';

// Each case is [name, a function that makes a call in the browser, part of what a plain XMLHttpRequest must show, its input].

const OK = { status: 200 };
const JSON_TEXT = '{"method":"GET","path":"/echo"}';
const endsWith = (ending) => ({ status: 0, ending });

export function get(xhr, { input: [path, responseType = ''] }) {
  xhr.open('GET', path);
  xhr.responseType = responseType;
  xhr.send();
}

export const CASES = [
  ['no responseType', get, { responseText: JSON_TEXT }, ['/echo']],
  ['text', get, { response: JSON_TEXT, responseXML: 'InvalidStateError' }, ['/echo', 'text']],
  ['JSON', get, { response: { path: '/echo' }, responseText: 'InvalidStateError' }, ['/echo', 'json']],
  ['a Blob', get, { response: `Blob ${JSON_TEXT}` }, ['/echo', 'blob']],
  ['bytes', get, { response: `ArrayBuffer ${JSON_TEXT}` }, ['/echo', 'arraybuffer']],
  ['a document', get, { response: 'Document <a>é</a>' }, ['/xml', 'document']],
  ['XML and no responseType', get, { responseXML: 'Document <a>é</a>' }, ['/xml']],
  ['no content', get, { status: 204 }, ['/204']],
  ['a 500', get, { status: 500 }, ['/500']],
  ['a redirect', get, OK, ['/307']],
  [
    'headers, a form and an upload listener',
    (xhr, { followUpload }) => {
      const form = new FormData();
      form.append('file', new Blob(['content']), 'rows.csv');
      xhr.open('post', new URL('echo?a=1', location.href));
      xhr.setRequestHeader('X-List', 'one');
      xhr.setRequestHeader('x-list', 2);
      followUpload();
      xhr.send(form);
      form.set('file', 'changed');
    },
    OK,
  ],
  [
    'a document as its body',
    (xhr) => {
      const body = new DOMParser().parseFromString('<a>sent</a>', 'text/xml');
      xhr.open('PUT', '/echo');
      xhr.send(body);
      body.documentElement.textContent = 'changed';
    },
    OK,
  ],
  [
    'a MIME type of its own',
    (xhr) => {
      xhr.open('GET', '/xml');
      xhr.overrideMimeType('text/plain; charset=latin1');
      xhr.send();
    },
    { responseText: '<a>Ã©</a>' },
  ],
  [
    'a responseType that is chosen by the headers',
    (xhr) => {
      xhr.onreadystatechange = function () {
        if (this.readyState === this.HEADERS_RECEIVED) this.responseType = 'json';
      };
      xhr.open('GET', '/echo');
      xhr.send();
    },
    { response: { path: '/echo' } },
  ],
  [
    'misuse',
    (xhr) => {
      const misuse = () => [() => xhr.send(), () => xhr.setRequestHeader('a', 'b')].map(tried);
      const unopened = [
        ...misuse(),
        tried(() => xhr.open('TRACE', '/')),
        tried(() => xhr.open('GET', 'http://')),
      ];
      xhr.open('GET', '/echo');
      const opened = tried(() => xhr.setRequestHeader('no spaces', 'b'));
      xhr.send();
      return [...unopened, opened, ...misuse(), tried(() => Object.assign(xhr, { withCredentials: true }))];
    },
    { returned: expect.arrayContaining(['InvalidStateError', 'SecurityError', 'SyntaxError']) },
  ],
  [
    'bad headers',
    (xhr) => {
      xhr.open('GET', '/echo');
      const headers = [
        ['', 'b'],
        ['a', 'line\nbreak'],
        ['a', '€'],
        ['a', Symbol()],
        ['Cookie', 'a=b'],
        ['X-A', ' b '],
      ];
      const errors = headers.map(([name, value]) => tried(() => xhr.setRequestHeader(name, value)));
      xhr.send();
      return errors;
    },
    { returned: ['SyntaxError', 'SyntaxError', 'TypeError', 'TypeError', null, null] },
  ],
  [
    'a bad open(), which leaves the good one before it',
    (xhr) => {
      xhr.open('GET', '/echo');
      xhr.timeout = '60000';
      const openings = [
        ['a b', '/'],
        ['', '/'],
        ['track', '/'],
        ['GET', 'http://['],
      ];
      const errors = openings.map((args) => tried(() => xhr.open(...args)));
      xhr.send();
      return [...errors, xhr.timeout];
    },
    {
      returned: ['SyntaxError', 'SyntaxError', 'SecurityError', 'SyntaxError', 60_000],
    },
  ],
  [
    'bad bodies, and then a good one',
    (xhr) => {
      xhr.open('POST', '/echo');
      const bodies = [Symbol(), Object.create(null), { toString: () => 'a'.repeat(-1) }];
      const errors = bodies.map((body) => tried(() => xhr.send(body)));
      xhr.send('good');
      return errors;
    },
    { returned: ['TypeError', 'TypeError', 'RangeError'] },
  ],
  ...[
    ['an array', '[1, 2]', '1,2'],
    ['a number', '0', '0'],
    ['an element', "document.createElement('p')", '[object HTMLParagraphElement]'],
    ['an object with a getAll', "{ getAll() {}, toString: () => 'text' }", 'text'],
    ['a File', "new File(['text'], 'a.txt')", 'text'],
    ['a typed array', 'new Uint8Array([97, 98, 99]).subarray(1)', 'bc'],
    ['an ArrayBuffer', 'new Uint8Array([97]).buffer', 'a'],
    ['URLSearchParams', "new URLSearchParams('a=1')", 'a=1'],
  ].map(([name, source, body]) => [
    `${name} as its body`,
    `(xhr) => { const body = ${source}; xhr.open('POST', '/echo'); xhr.send(body); body[0] = 9 }`,
    { arrivals: [{ body }] },
  ]),
  [
    'the methods that only some browsers have',
    (xhr) => {
      xhr.open('GET', '/echo');
      xhr.setAttributionReporting?.({ eventSourceEligible: false, triggerEligible: false });
      xhr.send();
      return [typeof xhr.setAttributionReporting, typeof xhr.setPrivateToken];
    },
    OK,
  ],
  [
    'a look at its members and classes',
    (xhr) => {
      const names = [];
      for (const name in xhr) names.push(name);
      xhr.open('GET', '/echo');
      xhr.send();
      return {
        names: names.sort(),
        own: [xhr, xhr.upload, XMLHttpRequest.prototype].map((each) => Object.keys(each).sort()),
        tags: [`${xhr}`, `${xhr.upload}`, xhr.constructor.name, XMLHttpRequest.DONE],
        classes: [xhr instanceof XMLHttpRequestEventTarget, xhr.upload instanceof XMLHttpRequestUpload],
      };
    },
    { returned: { names: expect.arrayContaining(['open', 'send']), classes: [true, true] } },
  ],
  [
    'abort() in the middle of a stream',
    (xhr) =>
      new Promise((resolve) => {
        xhr.onprogress = () => {
          xhr.onprogress = null;
          resolve(xhr.responseText);
          setTimeout(() => xhr.abort());
        };
        xhr.open('GET', '/part');
        xhr.send();
      }),
    { returned: 'part', readyState: 0, ...endsWith('abort') },
  ],
];

/** Calls that get no answer. */
export const FAILURES = [
  ['a broken connection', get, endsWith('error'), ['/drop']],
  [
    'a timeout',
    (xhr) => {
      xhr.open('GET', '/hang');
      xhr.timeout = 200;
      xhr.send();
    },
    endsWith('timeout'),
  ],
  [
    'a timeout that is set after send()',
    (xhr) => {
      xhr.open('GET', '/hang');
      xhr.send();
      xhr.timeout = 200;
    },
    endsWith('timeout'),
  ],
  [
    'abort() at once',
    (xhr) => {
      xhr.open('GET', '/hang');
      xhr.send();
      xhr.abort();
      return xhr.readyState;
    },
    { returned: 0, ...endsWith('abort') },
  ],
];

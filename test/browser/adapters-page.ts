import axios from 'axios';
import { createThrottle, fixedWindow, getThrottleInfo, throttleFetch } from 'headgate';
import { throttleAxios } from 'headgate/axios';

/** `kind` is 'fetch', 'axios/xhr' or 'axios/fetch'. With no throttle, it is the plain client. */
function clientFor(kind: string, throttle?) {
  if (kind === 'fetch') return throttle ? throttleFetch(throttle) : fetch.bind(globalThis);
  const instance = axios.create({ adapter: kind.split('/')[1] });
  if (throttle) throttleAxios(throttle, instance);
  return instance;
}

/** All that an app can see of a fetch or axios response, as JSON. */
async function describeResponse(response) {
  const { status, url, type, redirected, data, headers } = response;
  const contentType = headers.get('content-type');
  if (response instanceof Response) {
    return { status, url, type, redirected, contentType, text: await response.text() };
  }
  const form = data?.constructor.name;
  const text = form === 'Object' ? JSON.stringify(data) : await new Response(data).text();
  return { status, contentType, form, text };
}

async function describeError({ name, code, message, response }) {
  return { name, code, message, ...(response && (await describeResponse(response))) };
}

const forms = [];

Object.assign(globalThis, {
  createThrottle,
  fixedWindow,
  getThrottleInfo,
  clientFor,
  outcomeOf: (call) => call.then(describeResponse, describeError),
  streamOf: (text) => new Blob([text]).stream(),
  formOf() {
    const form = new FormData();
    form.append('title', 'Héllo');
    form.append('file', new Blob(['file content'], { type: 'text/csv' }), 'rows.csv');
    // WebKit sends a Request's file as empty once the form has been collected, with no throttle too.
    forms.push(form);
    return form;
  },
});

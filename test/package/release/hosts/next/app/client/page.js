'use client';

import { createThrottle, throttleFetch } from 'headgate';
import * as core from 'headgate/core';

const full = throttleFetch(createThrottle());
const lean = core.throttleFetch(core.createThrottle());

export default function Page() {
  return (
    <button type="button" onClick={() => Promise.all([full('/notes'), lean('/notes')])}>
      Load
    </button>
  );
}

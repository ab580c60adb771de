import { createThrottle, throttleFetch } from 'entry';

globalThis.api = throttleFetch(createThrottle());

import { pathToFileURL } from 'node:url';
import { describe } from 'vitest';
import { packed } from '../consumer';
import { testInstalled } from '../installed';

describe('installed from a git URL', () => testInstalled(`git+${pathToFileURL(packed.repository)}`));

#!/usr/bin/env node
import { fileURLToPath } from 'node:url';
import { runBundle } from '../base/system/code-cache.js';

runBundle(fileURLToPath(new URL('main.cjs', import.meta.url)));

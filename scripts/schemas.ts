// Writes the JSON Schemas in config/ from the zod ones. A test fails when they are out of date.
import { writeFileSync } from 'node:fs';
import { jsonText } from '../src/base/text.js';
import { jsonSchemas } from './json-schemas.js';

for (const [name, schema] of Object.entries(await jsonSchemas())) writeFileSync(`config/${name}`, jsonText(schema));

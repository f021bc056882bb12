import * as z from 'zod';
import { jsonText } from '../../base/text.js';
import { defineExporter, type Files, filesOf } from '../exporter.js';
import { checkQuota } from '../quota.js';
import { type FilledSet, filledSets, hasOwnAddresses } from '../sets.js';

const MAX_ADDRESSES = 10_000;

export const AWS_OPTIONS = z.object({
  scope: z.enum(['REGIONAL', 'CLOUDFRONT']).default('REGIONAL'),
  // With the longest list name and `_v4`, that makes the 128 characters that AWS allows.
  namePrefix: z
    .string()
    .regex(/^[\w-]{0,61}$/, 'expected at most 61 letters, digits, - and _')
    .default(''),
});

export const awsWafv2 = defineExporter({
  type: 'aws-wafv2',
  options: AWS_OPTIONS.extend({ maxSets: z.int().min(1).default(100) }),
  render(lists, { maxSets, ...options }, context): Files {
    // A set whose files were removed would stay full at AWS.
    const wasWritten = (set: string): boolean => context.written?.includes(`${set}.update.json`) ?? false;
    const sets = filledSets(lists, (list, set) => hasOwnAddresses(list, context) || wasWritten(set));
    checkQuota({ what: 'IP sets', needed: sets.length, limit: maxSets, remedy: "Set maxSets to the account's quota." });
    return ipSetFiles(sets, options, 'Spread its sources over several lists.');
  },
});

/** The update input has no `Id` or `LockToken`: a token is good for one write, so the pipeline passes both as flags. */
export function ipSetFiles(
  sets: readonly FilledSet[],
  { scope, namePrefix }: z.output<typeof AWS_OPTIONS>,
  remedy: string,
): Files {
  return filesOf(sets, ({ name, family, prefixes }) => {
    checkQuota({ what: `ranges in the set ${name}`, needed: prefixes.length, limit: MAX_ADDRESSES, remedy });
    const head = { Name: namePrefix + name, Scope: scope, Description: `${name}, written by crawlgate` };
    return {
      [`${name}.create.json`]: jsonText({ ...head, IPAddressVersion: family.toUpperCase(), Addresses: prefixes }),
      [`${name}.update.json`]: jsonText({ ...head, Addresses: prefixes }),
    };
  });
}

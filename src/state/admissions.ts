// What the firewall's rules have admitted, so that it is noticed when they no longer do.
import * as z from 'zod';

/** How many of a set's addresses got in. */
const share = z.enum(['all', 'some']).optional();

const admissionSchema = z.object({
  list: z.string(),
  /** To an address of this host, and to one behind it. Neither is known under iptables. */
  here: share,
  behind: share,
  ports: z.array(z.int()),
  blocked: z.object({ place: z.string().optional(), cause: z.string(), fixes: z.array(z.string()) }).optional(),
});

export const rulesRecordSchema = z.object({
  /** Whether a rule has ever been seen to name one of the sets. */
  isUsed: z.boolean(),
  /** By the name of the set. */
  sets: z.record(z.string(), admissionSchema),
  /** Where reading is slow: the hash of the rules, and of the day on which they were last judged. */
  judged: z.string().optional(),
});

export type Admission = z.output<typeof admissionSchema>;
export type RulesRecord = z.output<typeof rulesRecordSchema>;

/** A record belongs to the sets in the kernel, whichever folder their file is in. */
export function rulesKey(type: string, table: string | undefined): string {
  return table ? `${type} ${table}` : type;
}

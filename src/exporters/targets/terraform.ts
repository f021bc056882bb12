import { FAMILIES } from '../../base/ip/address.js';
import { jsonText } from '../../base/text.js';
import { defineExporter, type Files } from '../exporter.js';

/** Variables only, since Terraform warns about any key that the module does not declare. */
export const terraform = defineExporter({
  type: 'terraform',
  render(lists): Files {
    const variables = lists.flatMap((list) => FAMILIES.map((family) => [`${list.name}_${family}`, list[family]]));
    return { 'crawlgate.auto.tfvars.json': jsonText(Object.fromEntries(variables)) };
  },
});

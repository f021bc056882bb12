import type { Command } from 'commander';
import { addCommand, onRun } from './command.js';
import type { AgentFlag } from './run/robots-generate.js';

function repeated(value: string, earlier: string[] = []): string[] {
  earlier.push(value);
  return earlier;
}

export function robotsCommand(program: Command): void {
  const robots = addCommand(program, 'robots', 'check or write robots.txt as Google and Naver read it', [
    'crawlgate robots check https://www.example.go.kr',
    'crawlgate robots generate --disallow /search',
  ]);

  const check = addCommand(robots, 'check <file|url>', 'say which crawlers may fetch which URLs, and why', [
    'crawlgate robots check https://www.example.go.kr',
    'crawlgate robots check robots.txt --agent Yeti --url /board/1 --url /민원',
    'crawlgate robots check robots.txt --urls urls.txt --json',
  ])
    .option('--agent <token>', 'a crawler; repeat for more (default: Googlebot and Yeti)', repeated)
    .option('--url <url|path>', 'what to check; repeat for more (default: /)', repeated)
    .option('--urls <file>', 'a list with one URL or path a line; - is standard input', repeated);
  onRun(check, () => import('./run/robots-check.js'));

  const generate: Command = addCommand(
    robots,
    'generate',
    'print a robots.txt; with no option, one that allows everything',
    [
      'crawlgate robots generate --sitemap https://www.example.go.kr/sitemap.xml',
      'crawlgate robots generate --only Googlebot --only Yeti --disallow /search',
      "crawlgate robots generate --block-ai --agent Yeti --disallow '/private*/'",
    ],
  )
    .option('--only <token>', 'admit this crawler and no other; repeat for more', repeated)
    .option('--block-ai', 'keep out the AI crawlers, and admit search engines')
    .option('--root-only', 'allow the root page alone')
    .option(
      '--disallow <path>',
      'disallow what starts with this path, which may use * and $; repeat for more',
      repeated,
    )
    .option(
      '--agent <token>',
      'apply each --disallow after this to this crawler alone; repeat for more',
      (token: string, earlier: AgentFlag[] = []): AgentFlag[] => [
        ...earlier,
        { token, start: generate.getOptionValue('disallow')?.length ?? 0 },
      ],
    )
    .option('--sitemap <url>', "a sitemap's full URL; repeat for more", repeated);
  onRun(generate, () => import('./run/robots-generate.js'));
}

// The folders of src/, from the top down. Each may import, types included, only from those after it.
const LAYERS = [
  'cli',
  'daemon',
  'tools',
  'sync',
  'health',
  'history',
  'config',
  'alerts',
  'state',
  'guard',
  'exporters',
  'kernel',
  'verdict',
  'catalogue',
  'sources',
  'base',
];

const inFolders = (folders) => `^src/(${folders.join('|')})/`;

module.exports = {
  forbidden: [
    ...LAYERS.slice(1).map((folder, index) => ({
      name: `${folder}-imports-downwards`,
      from: { path: inFolders([folder]) },
      to: { path: inFolders(LAYERS.slice(0, index + 1)) },
    })),
    { name: 'every-folder-is-listed', from: {}, to: { path: '^src/.+/', pathNot: inFolders(LAYERS) } },
    { name: 'imports-resolve', from: {}, to: { couldNotResolve: true } },
  ].map((rule) => ({ ...rule, severity: 'error' })),
  options: {
    parser: 'swc',
    exclude: 'node_modules',
    enhancedResolveOptions: { exportsFields: ['exports'], conditionNames: ['import', 'node', 'default'] },
  },
};

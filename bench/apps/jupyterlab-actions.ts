import type { Action } from './app';
import type { User } from './user';

const NOTEBOOK = {
  nbformat: 4,
  nbformat_minor: 4,
  metadata: { kernelspec: { name: 'python3', display_name: 'Python 3' } },
  cells: [{ cell_type: 'code', source: '', metadata: {}, outputs: [], execution_count: null }],
};

export const FILES = {
  'work/notes.txt': 'Notes',
  'work/todo.txt': 'To do',
  'work/draft.txt': 'Draft',
  'work/old.txt': 'Old',
  'work/sums.ipynb': JSON.stringify(NOTEBOOK),
  'work/data/prices.txt': 'Prices',
};

const item = (name: string) => `.jp-DirListing-item[title^="Name: ${name}"] .jp-DirListing-itemText`;
const tab = (name: string) => `.lm-DockPanel-tabBar .lm-TabBar-tab[title^="Name: ${name}"]`;
const command = (id: string) => `[data-command="${id}"]`;
const EDITOR = '.jp-Document .cm-content';
const SPINNER = '.jp-Document > .jp-Spinner';

const exists = (user: User, name: string) => user.file(`work/${name}`) !== undefined;

async function showHome(user: User): Promise<void> {
  if (await user.sees(item('notes.txt'))) return;
  await user.click('.jp-BreadCrumbs-home');
  await user.waitFor(item('notes.txt'));
}

async function showData(user: User): Promise<void> {
  if (await user.sees(item('prices.txt'))) return;
  await showHome(user);
  await user.click(item('data'), { count: 2 });
  await user.waitFor(item('prices.txt'));
}

async function waitForDocument(user: User, name: string): Promise<void> {
  await user.waitFor(`${tab(name)}.lm-mod-current`);
  await user.until(`${name} to load`, async () => (await user.sees(EDITOR)) && !(await user.sees(SPINNER)));
}

async function open(user: User, name: string, showFolder = showHome): Promise<void> {
  if (await user.sees(tab(name))) {
    await user.click(tab(name));
  } else {
    await showFolder(user);
    await user.click(item(name), { count: 2 });
  }
  await waitForDocument(user, name);
}

async function write(user: User, name: string, text: string): Promise<void> {
  await open(user, name);
  await user.click(EDITOR);
  await user.press('Control', 'End');
  await user.type(text);
}

async function save(user: User, name: string, text: string): Promise<void> {
  await user.press('Control', 's');
  await user.until(`${name} to hold "${text}"`, () => user.file(`work/${name}`)?.includes(text));
}

async function pickFromMenu(user: User, name: string, id: string): Promise<void> {
  await showHome(user);
  await user.click(item(name), { button: 'right' });
  await user.click(`.lm-Menu ${command(id)}`);
}

const edit = (name: string, text: string): Action => ({
  name: `type in ${name} and save`,
  async perform(user) {
    await write(user, name, ` ${text}`);
    await save(user, name, text);
  },
});

const launch = (name: string, card: string): Action => ({
  name: `create ${name}`,
  async perform(user) {
    await showHome(user);
    await user.click(`.jp-FileBrowser ${command('launcher:create')}`);
    await user.click(`.jp-LauncherCard${card}`);
    await waitForDocument(user, name);
    await user.until(`${name} to exist`, () => exists(user, name));
  },
});

const rename = (name: string, stem: string): Action => ({
  name: `rename ${name}`,
  async perform(user) {
    await pickFromMenu(user, name, 'filebrowser:rename');
    await user.waitFor('.jp-DirListing-editor');
    await user.type(`${stem}\n`);
    await user.until(`${stem}.txt to exist`, () => exists(user, `${stem}.txt`));
    await user.waitFor(item(`${stem}.txt`));
  },
});

const duplicate = (stem: string): Action => ({
  name: `duplicate ${stem}.txt`,
  async perform(user) {
    await pickFromMenu(user, `${stem}.txt`, 'filebrowser:duplicate');
    await user.waitFor(item(`${stem}-Copy1.txt`));
  },
});

const runCell: Action = {
  name: 'run a cell and save',
  async perform(user) {
    await write(user, 'sums.ipynb', '111*111');
    await user.press('Shift', 'Enter');
    await user.until('the sum', async () => (await user.read('.jp-OutputArea-output')) === '12321');
    await save(user, 'sums.ipynb', '12321');
  },
};

export const ACTIONS: Action[] = [
  { name: 'open notes.txt', perform: (user) => open(user, 'notes.txt') },
  edit('notes.txt', 'first thought'),
  launch('untitled.txt', '[title="Create a new text file"]'),
  rename('draft.txt', 'report'),
  edit('notes.txt', 'second thought'),
  { name: 'open a folder', perform: showData },
  { name: 'open prices.txt', perform: (user) => open(user, 'prices.txt', showData) },
  { name: 'go back to the top folder', perform: showHome },
  { name: 'open sums.ipynb', perform: (user) => open(user, 'sums.ipynb') },
  runCell,
  { name: 'open todo.txt', perform: (user) => open(user, 'todo.txt') },
  edit('todo.txt', 'buy milk'),
  duplicate('todo'),
  launch('Untitled.ipynb', '[data-category="Notebook"]'),
  edit('notes.txt', 'third thought'),
  rename('old.txt', 'archive'),
  launch('untitled.md', '[title="Create a new markdown file"]'),
  edit('todo.txt', 'call home'),
  edit('notes.txt', 'last thought'),
];

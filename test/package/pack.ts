import { cpSync, existsSync, mkdtempSync, readdirSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { installInto, ROOT, run } from './run';

/**
 * Makes a git repository of the working tree, outside the checkout, packs it, and installs it once for apps to copy.
 * With PREBUILT set, it packs the checkout's dist/ as it is.
 */
export default async function pack({ provide }) {
  const workspace = realpathSync(mkdtempSync(join(tmpdir(), 'headgate-package-')));
  const repository = join(workspace, 'repository');
  const cleanUp = () => rmSync(workspace, { recursive: true });
  try {
    const files = await run(ROOT, 'git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard');
    for (const file of files.split('\0')) {
      if (file && existsSync(join(ROOT, file))) cpSync(join(ROOT, file), join(repository, file));
    }
    const settings = ['user.name=test', 'user.email=test@example.com', 'commit.gpgSign=false'];
    const git = (...args) => run(repository, 'git', ...settings.flatMap((each) => ['-c', each]), ...args);
    await git('init');
    await git('add', '.');
    await git('commit', '--message', 'The working tree');

    symlinkSync(join(ROOT, 'node_modules'), join(repository, 'node_modules'));
    const flags = ['--pack-destination', workspace];
    if (process.env.PREBUILT) {
      cpSync(join(ROOT, 'dist'), join(repository, 'dist'), { recursive: true });
      flags.push('--ignore-scripts');
    }
    await run(repository, 'npm', 'pack', ...flags);
    const name = readdirSync(workspace).find((file) => file.endsWith('.tgz'));
    const [tarball, installed] = [join(workspace, name), join(workspace, 'installed')];
    await installInto(installed, tarball);
    provide('packed', { workspace, repository, tarball, installed });
  } catch (error) {
    cleanUp();
    throw error;
  }
  return cleanUp;
}

import { execFileSync } from 'node:child_process';

export function listProcesses() {
  const lines = execFileSync('ps', ['-A', '-ww', '-o', 'pid=,ppid=,stat=,args='], {
    encoding: 'utf8',
    maxBuffer: 2 ** 26,
  })
    .trim()
    .split('\n');
  return lines
    .map((line) => /(\d+)\s+(\d+)\s+(\S+)\s+(.*)/.exec(line)!)
    .filter((match) => !match[3].startsWith('Z'))
    .map(([, pid, parent, , command]) => ({ pid: Number(pid), parent: Number(parent), command }));
}

export function findDescendants(pid: number, processes = listProcesses()): ReturnType<typeof listProcesses> {
  return processes
    .filter(({ parent, command }) => parent === pid && !command.startsWith('ps '))
    .flatMap((child) => [child, ...findDescendants(child.pid, processes)]);
}

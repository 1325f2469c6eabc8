// Parses and serializes Maven POMs.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { SaxesParser } from 'saxes';

export interface PomElement {
  name: string;
  text: string;
  children: PomElement[];
}

export const createElement = (name: string, content: string | PomElement[]): PomElement =>
  typeof content === 'string' ? { name, text: content, children: [] } : { name, text: '', children: content };

/** Parses as much of `file` as possible and ignores XML errors, which Maven reports itself. */
export function readPom(file: string): PomElement {
  const openElements = [createElement('', [])];
  const parser = new SaxesParser();
  parser.on('error', () => undefined);
  parser.on('opentag', ({ name }) => {
    const child = createElement(name, []);
    openElements.at(-1)!.children.push(child);
    openElements.push(child);
  });
  parser.on('text', (text) => {
    openElements.at(-1)!.text += text.trim();
  });
  parser.on('closetag', () => openElements.length > 1 && openElements.pop());
  if (fs.existsSync(file)) parser.write(fs.readFileSync(file, 'utf8')).close();
  return openElements[0];
}

/** Returns the descendants of `parent` at `elementPath`, such as `project/modules/module`. */
export function selectElements(parent: PomElement, elementPath: string): PomElement[] {
  return elementPath
    .split('/')
    .reduce(
      (elements, name) => elements.flatMap(({ children }) => children.filter((child) => child.name === name)),
      [parent],
    );
}

export const getChildText = (parent: PomElement, elementPath: string): string | undefined =>
  selectElements(parent, elementPath).at(0)?.text;
export const getArtifactId = (artifact: PomElement): string =>
  `${getChildText(artifact, 'groupId')}:${getChildText(artifact, 'artifactId')}`;

export function toXml({ name, text, children }: PomElement): string {
  const escapedText = text.replace(/[<&]/g, (char) => `&#${char.charCodeAt(0)};`);
  return `<${name}>${escapedText}${children.map(toXml).join('')}</${name}>`;
}

function resolvePom(basePom: string, relativePath: string): string {
  const resolvedPath = path.resolve(path.dirname(basePom), relativePath);
  return resolvedPath.endsWith('.xml') ? resolvedPath : path.join(resolvedPath, 'pom.xml');
}

export const readModulePaths = (pom: string): string[] =>
  selectElements(readPom(pom), 'project/modules/module').map(({ text }) => resolvePom(pom, text));

/** Returns the possible paths of the parent of `pom`: its `relativePath`, and the local Maven repository. */
export function getParentCandidates(pom: string): string[] {
  return selectElements(readPom(pom), 'project/parent').flatMap((parent) => {
    const [group, name, version] = ['groupId', 'artifactId', 'version'].map(
      (elementName) => getChildText(parent, elementName) ?? '',
    );
    const installedPom = path.join(
      os.homedir(),
      '.m2/repository',
      ...group.split('.'),
      name,
      version,
      `${name}-${version}.pom`,
    );
    return [resolvePom(pom, getChildText(parent, 'relativePath') || '..'), installedPom];
  });
}

import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import * as fc from 'fast-check';
import { applyOverrides } from '../../../src/common/mapreduce/overrides';
import {
  joinArguments,
  maskArgument,
  replaceSecrets,
  splitArguments,
} from '../../../src/common/parsing/arguments';
import { findDriverEntryPoints, findMappers } from '../../../src/extension/commands/java-declarations';
import { InputPathMatcher } from '../../../src/extension/panel/driver/job-paths';
import { SavedDrivers } from '../../../src/extension/panel/driver/saved-drivers';
import { ConfSecretStore } from '../../../src/extension/panel/conf-secret-store';
import { withMapper } from '../../../src/extension/panel/with-mapper';
import { EXAMPLES } from '../../support/tools';

const readExampleSource = (name: string) =>
  fs.readFileSync(path.join(EXAMPLES, `java/src/main/java/buyphone/${name}.java`), 'utf8');

describe('The Java source scanner', () => {
  it('finds the instantiable Mappers of both APIs at any nesting depth', () => {
    const source = `package a.b;
      import org.apache.hadoop.mapreduce.Mapper;
      public class Outer {
        // class Commented extends Mapper<A, B, C, D> {
        String brace = "} class Quoted extends Mapper {"; char other = '}';
        static class First extends Mapper<Object, Text, Text, List<Text>> { Object o = First.class; }
        abstract static class Base extends Mapper<A, B, C, D> {}
        static class Holder<M extends Mapper<A, B, C, D>> {
          static class Old extends MapReduceBase implements Closeable, Mapper<A, B, C, D> {}
        }
        static class Json extends ObjectMapper {}
        void method() { class Local extends Mapper<A, B, C, D> {} }
      }
      class Beside extends org.apache.hadoop.hbase.mapreduce.TableMapper<A, B> {}`;
    assert.deepEqual(
      findMappers(source).map(({ className, usesMapredApi }) => [className, usesMapredApi]),
      [
        ['a.b.Outer$First', false],
        ['a.b.Outer$Holder$Old', true],
        ['a.b.Beside', false],
      ],
    );
  });

  it('finds main and run methods only in a source that configures a Hadoop job', () => {
    const driverSource = readExampleSource('BuyPhoneDriver');
    assert.deepEqual(
      findDriverEntryPoints(driverSource).map((offset) =>
        driverSource.slice(offset, driverSource.indexOf('(', offset)),
      ),
      ['int run', 'void main'],
    );
    const mainDeclaration = 'class A { public static void main(String[] args) {';
    for (const otherSource of [
      readExampleSource('BuyPhoneMapper'),
      `import org.quartz.Job; ${mainDeclaration} new Job(); } }`,
      `import org.apache.hadoop.mapreduce.Job; ${mainDeclaration} /* Job.getInstance() */ } }`,
    ])
      assert.deepEqual(findDriverEntryPoints(otherSource), []);
  });
});

describe("A driver's arguments", () => {
  it('are split with shell quoting rules that preserve Windows paths', () => {
    const line = String.raw`C:\in\new \\server\share "C:\my data\x" -Dk='a "b"' '' *.txt $HOME`;
    const expectedArgs = [
      'C:\\in\\new',
      '\\\\server\\share',
      'C:\\my data\\x',
      '-Dk=a "b"',
      '',
      '*.txt',
      '$HOME',
    ];
    for (const isWindows of [true, false]) assert.deepEqual(splitArguments(line, isWindows), expectedArgs);
    assert.deepEqual(splitArguments('C:\\in\\ "D:\\a b\\"', true), ['C:\\in\\', 'D:\\a b\\']);
    assert.deepEqual(splitArguments(String.raw`my\ data "a\"b"`, false), ['my data', 'a"b']);
    assert.equal(splitArguments('"open', false), undefined);
  });

  it('round-trip through joinArguments and splitArguments', async () => {
    const argument = fc.string({ unit: fc.constantFrom(...'a \'"\\\t=') });
    await fc.assert(
      fc.property(fc.array(argument), fc.boolean(), (args, isWindows) => {
        assert.deepEqual(splitArguments(joinArguments(args), isWindows), args);
      }),
      { seed: 1 },
    );
  });

  it('are saved without their secrets, which deleteUnusedSecrets keeps in the secret storage', async () => {
    const [state, storedSecrets] = [new Map(), new Map()];
    const memento = {
      get: (key) => state.get(key),
      update: async (key, value) => void state.set(key, value),
    };
    const secrets = new ConfSecretStore(
      {
        get: async (name) => storedSecrets.get(name),
        store: async (name, value) => void storedSecrets.set(name, value),
        delete: async (name) => void storedSecrets.delete(name),
      },
      memento,
    );
    const commandLine =
      '-Dfs.s3a.secret.key=one -D db.password=two --password three jdbc:x://h?password=four five in';
    const args = replaceSecrets(commandLine.split(' '), ['five'], (secret) =>
      secrets.replaceWithPlaceholder(secret),
    );
    new SavedDrivers(memento).save({ program: 'A', args });
    await secrets.deleteUnusedSecrets([]);
    assert.equal(
      args.map((argument) => maskArgument(argument, '*')).join(' '),
      '-Dfs.s3a.secret.key=* -D db.password=* --password * * * in',
    );
    assert.doesNotMatch(JSON.stringify([...state]), /one|two|three|four|five/);
    assert.deepEqual(
      [...storedSecrets.values()],
      ['one', 'two', 'three', 'jdbc:x://h?password=four', 'five'],
    );
  });
});

describe("A driver's job in a panel", () => {
  it("keeps the user's overrides when the driver submits another job", () => {
    const previousSubmission = {
      format: 'A',
      mapper: 'M',
      conf: { same: '1', changed: '1', removed: '1', dropped: '1' },
    };
    const overriddenSettings = {
      ...previousSubmission,
      conf: { same: '1', changed: '2', added: '2', dropped: '1' },
    };
    const newSubmission = { format: 'B', mapper: 'N', conf: { same: '3', changed: '3', removed: '3' } };
    const { format, mapper, conf } = applyOverrides(overriddenSettings, previousSubmission, newSubmission);
    assert.deepEqual([format, mapper, conf], ['B', 'N', { same: '3', changed: '2', added: '2' }]);
    assert.deepEqual(applyOverrides(overriddenSettings, undefined, newSubmission).conf, newSubmission.conf);
    assert.equal(
      applyOverrides({ ...overriddenSettings, mapper: undefined }, previousSubmission, newSubmission).mapper,
      undefined,
    );
  });

  it('includes the files that match its input patterns or its MultipleInputs paths', () => {
    const conf = {
      'mapreduce.input.multipleinputs.dir.formats': 'file:/w/near;F,/w/a/*.tsv;F,file:/far;G,hdfs://nn/x;G',
    };
    const paths = new InputPathMatcher({ format: '', paths: [], conf });
    assert.deepEqual(paths.roots.sort(), ['/far', '/w/a', '/w/near']);
    assert.deepEqual(new InputPathMatcher({ format: '', paths: ['/w/{a,b}/*'], conf: {} }).roots.sort(), [
      '/w/a',
      '/w/b',
    ]);
    assert.deepEqual(paths.remotePatterns, ['hdfs://nn/x']);
    assert.deepEqual(
      ['/w/a/1.tsv', '/w/a/Job.java', '/w/a', '/w/near/deep/part-0'].map((file) => paths.canMatch(file)),
      [true, false, true, true],
    );
  });

  it("switches to the built-in format of its Mapper's API", () => {
    const mapredSettings = withMapper(
      { format: 'TextInputFormat', conf: {} },
      { mapper: 'M', usesMapredApi: true },
    );
    assert.equal(mapredSettings.format, 'org.apache.hadoop.mapred.TextInputFormat');
    assert.equal(withMapper(mapredSettings, { mapper: 'N', usesMapredApi: false }).format, 'TextInputFormat');
    assert.equal(withMapper(mapredSettings, {}).format, mapredSettings.format);
  });
});

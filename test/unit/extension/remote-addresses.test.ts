import assert from 'node:assert/strict';
import { toExactPattern } from '../../../src/engine/fs/input-paths';
import { checkAddress, toLiteralPath, toS3Uri } from '../../../src/extension/commands/remote/addresses';

describe('Remote address validation', () => {
  it('accepts an address with any object key', () => {
    for (const address of ['s3://', 's3a://lake', ' s3://lake/a:b@c?delegation=1 ', 'abfs://data@account/a'])
      assert.equal(checkAddress(address), undefined, address);
  });

  it('rejects an address that contains a secret, and omits the secret from the message', () => {
    for (const prefix of ['s3a://KEY:hush', 's3://KEY:hush/hush', 's3://KEY%3Ahush', 'swebhdfs://me:hush']) {
      const message = checkAddress(`${prefix}@lake/a`);
      assert.match(message, /^Remove the (access keys|password) from the address/);
      assert.doesNotMatch(message, /hush/);
    }
  });

  it('suggests the endpoint setting if the bucket is a host and port', () => {
    assert.match(checkAddress('s3://127.0.0.1:9000/lake'), /inputformat\.s3\.endpoint/);
  });

  it('converts an HTTPS URL to an s3:// URI without its signature', () => {
    const expectedUris = {
      'https://my.lake.s3.eu-west-1.amazonaws.com/a+b%2Bc?X-Amz-Signature=hush': 's3://my.lake/a b+c',
      'https://s3.amazonaws.com/lake/100%': 's3://lake/100%',
      'https://eu-west-1.console.aws.amazon.com/s3/buckets/lake?prefix=day%3D1/': 's3://lake/day=1/',
      'https://s3.console.aws.amazon.com/s3/object/lake?region=x&prefix=a/b.txt': 's3://lake/a/b.txt',
      'https://example.com/lake': undefined,
    };
    for (const [url, expectedUri] of Object.entries(expectedUris)) assert.equal(toS3Uri(url), expectedUri);
    assert.equal(checkAddress('https://lake.s3.amazonaws.com/a'), 'Try s3://lake/a.');
  });

  it('removes the glob escapes from a literal path, but not from a pattern', () => {
    assert.equal(toLiteralPath(toExactPattern('s3://lake/a[1]*?{\\}')), 's3://lake/a[1]*?{\\}');
    assert.equal(toLiteralPath('s3://lake/\\[*'), 's3://lake/\\[*');
  });
});

import { DEFAULT_TIMEOUT_SECONDS } from '../runtimes/create-runtime';

export const HELP_TEXT = `Shows the input splits and records that a Hadoop or Spark job would read.

Usage: inputformat splits|count|records|map|audit PATH... [options]
       inputformat formats

  splits     list the input splits
  count      list the input splits with their record counts
  records    print the key and value of every record
  map        run a Mapper, and print its output pairs and counters
  audit      check that different split boundaries produce the same records
  formats    list the built-in formats and their configuration keys

PATH is a file, directory, glob or comma-separated list, as in Hadoop. It may
be an s3://, s3a://, webhdfs://, swebhdfs:// or hdfs:// URL.

Job options:
  --driver D -- ARGS      instead of PATH, run driver D (a .java file or class) with
                          ARGS and read the job that it builds, without submitting it
  --format F              the InputFormat: a class name, or a .ts, .js, .java, .scala or
                          .kt file. Default: the configured format, else the detected
                          format of a SequenceFile, MapFile, Avro, Parquet or ORC file,
                          else TextInputFormat
  --columns A,B           read only these Avro, Parquet or ORC columns; \\, escapes a comma
  -D key=value            set a configuration property; the value is not unescaped
  --option key=value      set an option of a spark.read format, such as header=true
  --conf FILE             load properties from a job or site XML, or spark-defaults.conf
  --tasks N               tune the configuration to get as near as possible to N even splits
  --writable CLASS=LAYOUT declare a custom Writable's fields, such as name:UTF,price:double
  --jvm                   run a built-in format with Hadoop on the JVM
  --classpath CP          jars, directories or group:name:version for a Java format
  --jvm-option OPTION     pass an option to the JVM, such as -Xmx4g
  --fetch-hadoop          download Hadoop's client jars if they are not on the class path
  --timeout SECONDS       stop a custom reader after SECONDS without progress (default: ${DEFAULT_TIMEOUT_SECONDS})
  --allow-writes          let your driver, reader or Mapper change real files and start
                          processes. By default, writes go to a temporary sandbox
  --sandbox-limit SIZE    the maximum size of each JVM's sandbox writes (default: 4 GB)

Record selection:
  --task LINE             read only the split in a task log line, or PATH:START+LENGTH.
                          A PATH argument is read as a copy of the logged file
  --split N               read only the split with index N, starting at 0
  --skip N, --limit N     skip the first N records; stop after N records
  --grep TEXT             select records with TEXT in the key, the value or a row's values
  --regex, --ignore-case  match TEXT as a regular expression; match it case-insensitively

Output options:
  --json                  print JSON Lines. Default: a table on a terminal, otherwise
                          key, TAB, value, LF, as TextOutputFormat writes
  --output FILE           export the records as .tsv, .csv, .jsonl or .seq
  --exact-csv             write .csv cells unchanged. By default, a cell that a
                          spreadsheet would evaluate gets a leading apostrophe
  --charset NAME          decode Text in this charset, such as gbk, big5, shift_jis or latin1
  --verbose               print stack traces, the log of a failed build, and the unset
                          configuration keys that a reader requested

Map options:
  --mapper M              the Mapper: a class name, FILE.java, or FILE.java#NAME for one
                          class in a file. Default: the driver's or the configured Mapper
  --failures              list the records on which the Mapper throws, instead of the pairs

Audit options:
  --variants              also audit a sample with non-ASCII text, CRLF, no final
                          newline and other buffer sizes
  --shrink                reduce a counterexample to a minimal input
  --save-test DIRECTORY   save the minimal input as a regression test; the test is run first
  --spark MASTER          read the data on the executors of this Spark master

Exit status: 0 success, 1 inconsistent audit, 2 error, 3 inconclusive audit.

Examples:
  inputformat splits logs/ -D mapreduce.input.fileinputformat.split.maxsize=67108864
  inputformat records part-r-00000 --format KeyValueTextInputFormat --limit 10
  inputformat records sales.parquet --columns id,price --limit 10
  inputformat records copy.txt --task 'Processing split: hdfs://nn/a.txt:1024+512'
  inputformat map logs/ --mapper WordCount.java --limit 10
  inputformat count --driver WordCount.java -- input output
  inputformat audit sample.xml --format XmlInputFormat.ts
`;

"""A test oracle that runs real Spark. A request is the JSON array [command, arguments].

Reads one request per line from standard input, and writes one response per line to standard output.
spark-submit does not forward standard input, so the arguments `REQUEST RESPONSE_FILE` run a single request.
"""
import base64
import bz2
import json
import sys
from urllib.parse import unquote, urlparse

from pyspark.sql import SparkSession

spark = SparkSession.builder.getOrCreate()
PARALLELISM_KEY = 'spark.default.parallelism'
JSON_OPTIONS = "map('ignoreNullFields', 'false', 'timestampFormat', \"yyyy-MM-dd'T'HH:mm:ss.S\")"


def to_list(sequence):
    return [sequence.apply(index) for index in range(sequence.size())]


def to_local_path(uri):
    return unquote(urlparse(uri).path)


def get_scan(frame):
    return frame._jdf.queryExecution().executedPlan().collectLeaves().head()


def describe_frame(frame):
    """Returns each partition's file ranges, and each row's file, range start, partition columns and content."""
    scan = get_scan(frame)
    partitions = [
        [[to_local_path(file.urlEncodedPath()), file.start(), file.length()] for file in partition.files()]
        for partition in to_list(scan.inputRDD().filePartitions())
    ]
    columns = frame.columns
    partition_names = scan.relation().partitionSchema().fieldNames()
    partition_columns = ', '.join(f'`{name}`' for name in partition_names if name in columns)
    rows = frame.selectExpr(
        'input_file_name()',
        'input_file_block_start()',
        f'to_json(struct({partition_columns}), {JSON_OPTIONS})' if partition_columns else "''",
        'hex(value)' if columns[0] == 'value' else f'to_json(struct(*), {JSON_OPTIONS})',
    ).collect()
    return {'partitions': partitions, 'columns': columns, 'rows': [[to_local_path(row[0]), *row[1:]] for row in rows]}


def read(source, paths, schema=None, options={}, conf={}):
    # spark.conf rejects spark.default.parallelism, but the local scheduler rereads it from the SparkConf.
    spark_conf = spark.sparkContext._jsc.sc().conf()
    try:
        for key, value in conf.items():
            (spark_conf if key == PARALLELISM_KEY else spark.conf).set(key, value)
        return describe_frame(spark.read.load(paths, source, schema, **options))
    finally:
        for key in conf:
            (spark_conf.remove if key == PARALLELISM_KEY else spark.conf.unset)(key)


def run(code):
    """Runs `code`, which assigns a DataFrame to `df`. Properties that it sets persist in the session."""
    namespace = {'spark': spark}
    exec(code, namespace)
    return describe_frame(namespace['df'])


def count_rdd(path, classes):
    return [len(partition) for partition in spark.sparkContext.newAPIHadoopFile(path, *classes).glom().collect()]


def count_partitions(path):
    return get_scan(spark.read.text(path)).inputRDD().getNumPartitions()


def write(source, directory, rows, columns=('id', 'hash'), options={}):
    frame = spark.range(0, rows, 1, 1).selectExpr('id', 'md5(string(id))').toDF(*columns)
    frame.write.save(directory, source, **options)


def compress(codec, content):
    method = bz2.compress if codec == 'bzip2' else spark._jvm.com.github.luben.zstd.Zstd.compress
    return base64.b64encode(method(base64.b64decode(content))).decode()


def handle_request(request):
    command, arguments = json.loads(request)
    try:
        return json.dumps(globals()[command](**arguments))
    except Exception as error:
        return json.dumps({'error': str(error)[:500]})


if len(sys.argv) > 1:
    with open(sys.argv[2], 'w') as response_file:
        response_file.write(handle_request(sys.argv[1]))
else:
    for line in sys.stdin:
        print(handle_request(line), flush=True)
spark.stop()

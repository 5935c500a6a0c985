"""librdkafka as a Kafka cluster, and as a client that shares no code with the router's."""
import json
import os
import sys

from confluent_kafka import Consumer, KafkaError, Producer, TopicPartition


def serve(address_file, count="1"):
    cluster = Producer({"test.mock.num.brokers": int(count)})
    brokers = cluster.list_topics(timeout=30).brokers.values()
    with open(address_file + ".new", "w") as file:
        file.write(",".join(f"{broker.host}:{broker.port}" for broker in brokers))
    os.rename(address_file + ".new", address_file)
    while True:
        cluster.poll(1)


def produce(brokers, topic, settings):
    """Takes a JSON array of the arguments of Producer.produce. Values are Latin-1, so that they can be any bytes."""
    producer = Producer({"bootstrap.servers": brokers, "queue.buffering.max.messages": 0, **json.loads(settings)})
    for message in json.load(sys.stdin):
        value = message.pop("value")
        producer.produce(topic, None if value is None else value.encode("latin1"), **message)
    sys.exit(producer.flush(60))


def partitions_of(consumer, topic, *offset):
    return [TopicPartition(topic, number, *offset) for number in consumer.list_topics(topic, 30).topics[topic].partitions]


def consume(brokers, topic):
    """Prints all that the topic holds."""
    settings = {"enable.partition.eof": True, "check.crcs": True, "enable.auto.commit": False, "fetch.wait.max.ms": 10}
    consumer = Consumer({"bootstrap.servers": brokers, "group.id": "reader", **settings})
    partitions = partitions_of(consumer, topic, -2)
    consumer.assign(partitions)
    messages, ended = [], set()
    text = lambda data: None if data is None else data.decode("utf8", "replace")
    while len(ended) < len(partitions):
        message = consumer.poll(30)
        if not message.error():
            headers = {name: text(value) for name, value in message.headers() or []}
            fields = {"key": text(message.key()), "value": text(message.value()), "headers": headers}
            messages.append({**fields, "partition": message.partition(), "timestamp": message.timestamp()[1]})
        elif message.error().code() == KafkaError._PARTITION_EOF:
            ended.add(message.partition())
        else:
            sys.exit(str(message.error()))
    print(json.dumps(messages))


def committed(brokers, topic, group):
    """Prints how many messages the group has committed."""
    consumer = Consumer({"bootstrap.servers": brokers, "group.id": group})
    print(sum(max(0, partition.offset) for partition in consumer.committed(partitions_of(consumer, topic), 30)))


globals()[sys.argv[1]](*sys.argv[2:])

package dev.treadle.internal.trace;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The JFR event that declares the types of a chunk: a tree of elements over a table of strings. */
final class Metadata {
    static final int STRING = 2;
    static final int THREAD = 3;

    private static final int LONG = 4;
    private static final int BOOLEAN = 5;
    private static final int THREAD_GROUP = 6;
    private static final int CONTENT_TYPE = 7;
    private static final int TIMESTAMP = 8;
    private static final int TIMESPAN = 9;
    private static final int CATEGORY = 10;
    private static final String ANNOTATION = "java.lang.annotation.Annotation";

    private Metadata() {}

    static Bytes encode() {
        var root = new Element("root");
        declareTypes(root.child("metadata"));
        root.child("region").with("locale", "en").with("gmtOffset", "0");
        Map<String, Integer> strings = new LinkedHashMap<>();
        var tree = new Bytes();
        root.write(tree, strings);

        var event = new Bytes();
        int start = event.beginEvent();
        event.number(0).number(0).number(0).number(EventKind.VERSION); // Its type, time, duration and id.
        event.number(strings.size());
        for (String text : strings.keySet()) event.string(text);
        event.append(tree.array, tree.size).endEvent(start);
        return event;
    }

    private static void declareTypes(Element all) {
        all.type("long", LONG);
        all.type("boolean", BOOLEAN);
        all.type("java.lang.String", STRING);
        all.type("jdk.types.ThreadGroup", THREAD_GROUP).field("name", STRING);
        Element thread = all.type("java.lang.Thread", THREAD);
        thread.field("osName", STRING);
        thread.field("osThreadId", LONG);
        thread.field("javaName", STRING);
        thread.field("javaThreadId", LONG);
        thread.field("group", THREAD_GROUP).with("constantPool", "true");
        thread.field("virtual", BOOLEAN);
        all.type("jdk.jfr.ContentType", CONTENT_TYPE).with("superType", ANNOTATION);
        declareUnit(all.type("jdk.jfr.Timestamp", TIMESTAMP));
        declareUnit(all.type("jdk.jfr.Timespan", TIMESPAN));
        all.type("jdk.jfr.Category", CATEGORY)
                .with("superType", ANNOTATION)
                .field("value", STRING)
                .with("dimension", "1");
        for (EventKind kind : EventKind.values()) declareEvent(all.type(kind.eventName(), kind.typeId()), kind);
    }

    private static void declareUnit(Element type) {
        type.with("superType", ANNOTATION).field("value", STRING);
        type.annotation(CONTENT_TYPE);
    }

    private static void declareEvent(Element type, EventKind kind) {
        type.with("superType", "jdk.jfr.Event").annotation(CATEGORY).with("value-0", "Treadle");
        type.field("startTime", LONG).annotation(TIMESTAMP).with("value", "TICKS");
        if (kind.lasts)
            type.field(EventKind.DURATION, LONG).annotation(TIMESPAN).with("value", "TICKS");
        type.field("eventThread", THREAD).with("constantPool", "true");
        for (EventKind.Field field : kind.fields()) {
            if (!field.name().equals(EventKind.DURATION)) type.field(field.name(), field.isText() ? STRING : LONG);
        }
    }

    private static final class Element {
        private final String name;
        private final List<String> attributes = new ArrayList<>();
        private final List<Element> children = new ArrayList<>();

        Element(String name) {
            this.name = name;
        }

        Element with(String key, String value) {
            attributes.add(key);
            attributes.add(value);
            return this;
        }

        Element child(String childName) {
            children.add(new Element(childName));
            return children.getLast();
        }

        Element type(String typeName, int id) {
            return child("class").with("name", typeName).with("id", Integer.toString(id));
        }

        Element field(String fieldName, int type) {
            return child("field").with("name", fieldName).with("class", Integer.toString(type));
        }

        Element annotation(int type) {
            return child("annotation").with("class", Integer.toString(type));
        }

        void write(Bytes out, Map<String, Integer> strings) {
            out.number(index(name, strings)).number(attributes.size() / 2);
            for (String text : attributes) out.number(index(text, strings));
            out.number(children.size());
            for (Element child : children) child.write(out, strings);
        }

        private static int index(String text, Map<String, Integer> strings) {
            Integer known = strings.putIfAbsent(text, strings.size());
            return known == null ? strings.size() - 1 : known;
        }
    }
}

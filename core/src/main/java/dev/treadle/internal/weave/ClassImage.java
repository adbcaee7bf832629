package dev.treadle.internal.weave;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;

/** An index into the bytes of a class file (JVMS 4). It decodes no names, since most classes need nothing. */
final class ClassImage {
    static final int POOL_START = 10;

    static final int UTF8 = 1;
    static final int CLASS = 7;
    static final int METHOD_REF = 10;
    static final int INTERFACE_METHOD_REF = 11;
    static final int NAME_AND_TYPE = 12;
    static final int METHOD_HANDLE = 15;

    final byte[] bytes;
    final int poolEnd;

    /** The methods that have code, in the file's order. */
    final List<MethodCode> methods = new ArrayList<>();

    private final int[] entries;

    ClassImage(byte[] bytes) {
        this.bytes = bytes;
        if (s4(0) != 0xCAFEBABE) throw new IllegalArgumentException("it is not a class file");
        entries = new int[u2(POOL_START - 2)];
        int at = POOL_START;
        for (int index = 1; index < entries.length; index++) {
            entries[index] = at;
            int size = switch (bytes[at]) {
                case UTF8 -> 3 + u2(at + 1);
                case CLASS, 8, 16, 19, 20 -> 3;
                case METHOD_HANDLE -> 4;
                case 3, 4, 9, METHOD_REF, INTERFACE_METHOD_REF, NAME_AND_TYPE, 17, 18 -> 5;
                case 5, 6 -> 9;
                default -> throw new IllegalArgumentException("it has an unknown kind of constant");
            };
            at += size;
            if (size == 9 && bytes[entries[index]] != UTF8) index++; // A long or a double takes two indexes.
        }
        poolEnd = at;
        int fields = poolEnd + 8 + 2 * u2(poolEnd + 6);
        readMembers(readMembers(fields));
    }

    /** Reads the table of fields or of methods, and returns its end. */
    private int readMembers(int table) {
        int at = table + 2;
        for (int members = u2(table); members > 0; members--) {
            int member = at;
            at += 8;
            for (int attributes = u2(member + 6); attributes > 0; attributes--) {
                if (is(u2(at), "Code")) methods.add(new MethodCode(this, s4(member + 2), at));
                at = attributeEnd(at);
            }
        }
        return at;
    }

    int attributeEnd(int attribute) {
        int length = s4(attribute + 2);
        if (length < 0 || length > bytes.length) throw new IllegalArgumentException("an attribute is cut short");
        return attribute + 6 + length;
    }

    int poolSize() {
        return entries.length;
    }

    /** Returns a constant's tag, or 0 for an index that holds none. */
    int tag(int index) {
        return entries[index] == 0 ? 0 : bytes[entries[index]];
    }

    /** Returns the index of this class's name. */
    int name() {
        return u2(entries[u2(poolEnd + 2)] + 1);
    }

    /** Returns the index of the name of the class that a method reference names. */
    int owner(int reference) {
        return u2(entries[u2(entries[reference] + 1)] + 1);
    }

    /** Returns a reference's signature: the index of its name in the high half, and of its descriptor in the low. */
    int signature(int reference) {
        return s4(entries[u2(entries[reference] + 3)] + 1);
    }

    /** Returns the reference that a method handle constant wraps. */
    int handleTarget(int handle) {
        return u2(entries[handle] + 2);
    }

    boolean is(int utf8, String ascii) {
        return u2(entries[utf8] + 1) == ascii.length() && startsWith(utf8, ascii);
    }

    boolean startsWith(int utf8, String ascii) {
        int at = entries[utf8];
        if (u2(at + 1) < ascii.length()) return false;
        for (int i = ascii.length() - 1; i >= 0; i--) {
            if (bytes[at + 3 + i] != ascii.charAt(i)) return false;
        }
        return true;
    }

    boolean contains(int utf8, String ascii) {
        return new String(bytes, entries[utf8] + 3, u2(entries[utf8] + 1), StandardCharsets.ISO_8859_1).contains(ascii);
    }

    void copy(int from, int to, ByteBuffer out) {
        out.put(bytes, from, to - from);
    }

    int u1(int at) {
        return bytes[at] & 0xFF;
    }

    int u2(int at) {
        return (bytes[at] & 0xFF) << 8 | (bytes[at + 1] & 0xFF);
    }

    int s4(int at) {
        return u2(at) << 16 | u2(at + 2);
    }
}

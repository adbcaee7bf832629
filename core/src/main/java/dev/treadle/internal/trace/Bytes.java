package dev.treadle.internal.trace;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;

/** A growing buffer of values in JFR's encodings. */
final class Bytes {
    private static final int LONGEST_NUMBER = 9;
    private static final int UTF_8_STRING = 3;
    private static final int SIZE_BYTES = 4;

    byte[] array = new byte[4096];
    int size;

    void reserve(int bytes) {
        if (array.length - size < bytes) array = Arrays.copyOf(array, 2 * (size + bytes));
    }

    /** Seven bits for each byte, lowest first; a ninth byte has eight. */
    Bytes number(long value) {
        reserve(LONGEST_NUMBER);
        size = putNumber(array, size, value);
        return this;
    }

    /** Returns the next position. The caller has reserved the room. */
    static int putNumber(byte[] into, int position, long value) {
        int at = position;
        long rest = value;
        for (int last = position + LONGEST_NUMBER - 1; (rest & ~0x7FL) != 0 && at < last; rest >>>= 7) {
            into[at++] = (byte) (rest | 0x80);
        }
        into[at] = (byte) rest;
        return at + 1;
    }

    Bytes string(String text) {
        byte[] encoded = text.getBytes(UTF_8);
        return number(UTF_8_STRING).number(encoded.length).append(encoded, encoded.length);
    }

    Bytes append(byte[] bytes, int length) {
        reserve(length);
        System.arraycopy(bytes, 0, array, size, length);
        size += length;
        return this;
    }

    /** Leaves room for the size of an event of any length, and returns its position. */
    int beginEvent() {
        reserve(SIZE_BYTES);
        size += SIZE_BYTES;
        return size - SIZE_BYTES;
    }

    void endEvent(int position) {
        int length = size - position;
        for (int i = 0; i < SIZE_BYTES; i++) {
            array[position + i] = (byte) (((length >>> (7 * i)) & 0x7F) | (i < SIZE_BYTES - 1 ? 0x80 : 0));
        }
    }
}

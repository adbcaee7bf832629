package dev.treadle.cli;

/**
 * Keeps a program's answer, in UTF-8, from acting on the terminal. Treadle escapes names itself, but root may be reading the
 * answer of another user's process, which can send anything.
 */
final class InertOutput {
    private static final int LATIN_LEAD = 0xC2;
    /** After that lead it is an inverted question mark. */
    private static final int LATIN_QUESTION = 0xBF;

    private int previous;

    /** Replaces the control characters in the next part, but for those that lay text out. */
    void clean(byte[] part) {
        for (int i = 0; i < part.length; i++) {
            int next = Byte.toUnsignedInt(part[i]);
            if (next < 0x80 && Character.isISOControl(next) && next != '\n' && next != '\t' && next != '\f')
                part[i] = '?';
            if (next >= 0x80 && Character.isISOControl(next) && previous == LATIN_LEAD) part[i] = (byte) LATIN_QUESTION;
            previous = next;
        }
    }
}

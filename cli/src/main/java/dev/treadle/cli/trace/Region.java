package dev.treadle.cli.trace;

import java.util.ArrayList;

/**
 * A region, as the whole recording shows it.
 *
 * @param owner a goroutine's id, or another thread's id negated
 * @param cut whether it reaches beyond the window
 * @param headless whether its beginning is not in the recording
 * @param unfinished whether its goroutine or the recording ended first
 */
record Region(
        long owner,
        Actor thread,
        long start,
        long end,
        Account account,
        boolean cut,
        boolean headless,
        boolean unfinished) {

    long length() {
        return end - start;
    }

    boolean isPartial() {
        return headless || unfinished;
    }

    /** Explains whatever is unusual about it, or is empty. */
    String note() {
        var notes = new ArrayList<String>();
        if (headless) notes.add("its beginning was not recorded");
        if (unfinished) notes.add("unfinished");
        if (cut) notes.add("reaches beyond the window");
        if (owner < 0) notes.add("its thread is no goroutine, so no states were recorded");
        return String.join("; ", notes);
    }
}

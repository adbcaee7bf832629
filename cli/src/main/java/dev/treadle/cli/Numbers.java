package dev.treadle.cli;

import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Converters of options whose ranges are limited. */
final class Numbers {
    private Numbers() {}

    /** Seconds, with any fraction, as milliseconds. */
    static final class Millis implements ITypeConverter<Long> {
        private static final int MOST_SECONDS = 365 * 24 * 3600;

        @Override
        public Long convert(String text) {
            try {
                double seconds = Double.parseDouble(text);
                if (seconds >= 0 && seconds <= MOST_SECONDS) return Math.round(seconds * 1000);
            } catch (NumberFormatException e) {
                throw new TypeConversionException("'" + text + "' is not a plain number of seconds, such as 3 or 0.5");
            }
            throw new TypeConversionException("'" + text + "' is not a number of seconds from 0 to a year");
        }
    }

    /** The same, for the time between rounds. It has a minimum, since frequent rounds would burden the program. */
    static final class Interval implements ITypeConverter<Long> {
        @Override
        public Long convert(String text) {
            long millis = new Millis().convert(text);
            if (millis < 10) throw new TypeConversionException("the interval must be at least 0.01 seconds");
            return millis;
        }
    }

    static final class Pid implements ITypeConverter<Long> {
        @Override
        public Long convert(String text) {
            if (text.strip().matches("\\d{1,18}")) return Long.valueOf(text.strip());
            throw new TypeConversionException("'" + text + "' is not a process id");
        }
    }

    static final class Positive implements ITypeConverter<Long> {
        @Override
        public Long convert(String text) {
            try {
                long number = Long.parseLong(text.strip());
                if (number > 0) return number;
            } catch (NumberFormatException e) {
                // Refused below.
            }
            throw new TypeConversionException("'" + text + "' is not a positive whole number");
        }
    }
}

/** The test kit's patches, and every private name of the JDK that only the kit needs. */
@NullMarked
package dev.treadle.internal.kit;

import org.jspecify.annotations.NullMarked;

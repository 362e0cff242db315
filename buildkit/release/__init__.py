"""From a version number to signed, checked packages in their repositories."""

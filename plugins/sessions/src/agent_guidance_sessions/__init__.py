"""Briefs an agent, learns its fixes and resumes its work, from client hooks alone."""

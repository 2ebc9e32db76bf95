"""One half of Kumar & Sharma's joint model, from PyTorch's stock modules."""

import torch
from torch import nn


class Branch(nn.Module):
    def __init__(self, vector_width, contextual_width, tags, recurrent):
        super().__init__()
        word_width = vector_width + 250
        width, encoded = word_width + contextual_width + 30, 600 if recurrent else 300
        self.recurrent = recurrent
        self.characters = nn.Embedding(512, 50, padding_idx=0)
        self.convolutions = nn.ModuleList(nn.Conv1d(50, 25 * size, size) for size in (1, 2, 3, 4))
        self.transform, self.gate = nn.Linear(word_width, word_width), nn.Linear(word_width, word_width)
        self.pos = nn.Embedding(tags, 30)
        if recurrent:
            self.before, self.after = nn.Dropout(0.5), nn.Dropout(0.1)
            self.lstm = nn.LSTM(width, 300, batch_first=True, bidirectional=True)
        else:
            self.projection = nn.Linear(width, 300)
            self.block = nn.TransformerEncoderLayer(300, 1, 1200, 0.2, batch_first=True)
        self.mapping, self.contrast = nn.Linear(width, encoded), nn.Linear(encoded, 50)
        self.output = nn.Linear(50, 2)
        self.loss = nn.CrossEntropyLoss(torch.tensor([1.0, 2.0]))

    def forward(self, vectors, characters, contextual, pos, mask):
        short_by = max(4 - characters.shape[-1], 0)
        spelled = self.characters(nn.functional.pad(characters, (0, short_by)).flatten(0, 1)).transpose(1, 2)
        spelling = torch.cat([convolution(spelled).max(-1).values for convolution in self.convolutions], -1)
        word = torch.cat([vectors, spelling.tanh().unflatten(0, mask.shape)], -1)
        word = torch.lerp(word, self.transform(word).relu(), self.gate(word).sigmoid())
        literal = torch.cat([word, contextual, self.pos(pos)], -1)
        if self.recurrent:
            # Padding reaches the words this way, but a packed sequence would not use the fused kernel.
            encoded = self.after(self.lstm(self.before(literal))[0])
        else:
            encoded = self.block(self.projection(literal), src_key_padding_mask=~mask)
        return self.output(self.contrast(self.mapping(literal).tanh() * encoded).tanh())
